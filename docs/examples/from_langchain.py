import groundstream
from langchain_core.callbacks import BaseCallbackHandler

publisher = groundstream.Publisher()


class Groundstream(BaseCallbackHandler):
    """Pass as `config={"callbacks": [Groundstream()]}` to a chat model, a chain or a LangGraph agent."""

    def __init__(self):
        self.requests = {}

    def on_chat_model_start(self, serialized, messages, *, run_id, invocation_params=None, **_):
        self.requests[run_id] = messages[0], (invocation_params or {}).get("tools")

    def on_llm_end(self, response, *, run_id, **_):
        if run_id in self.requests:
            messages, tools = self.requests.pop(run_id)
            publisher.send(
                {"agent": "support", "messages": [*messages, response.generations[0][0].message], "tools": tools}
            )

    def on_llm_error(self, error, *, run_id, **_):
        self.requests.pop(run_id, None)
