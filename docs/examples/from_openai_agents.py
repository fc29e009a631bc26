import groundstream
from agents import Runner

publisher = groundstream.Publisher()


async def run(agent, prompt, **options):
    """Use in place of `Runner.run`."""
    result = await Runner.run(agent, prompt, **options)
    instructions = [{"role": "system", "content": agent.instructions}] if isinstance(agent.instructions, str) else []
    publisher.send({"agent": agent.name, "messages": [*instructions, *result.to_input_list()]})
    return result
