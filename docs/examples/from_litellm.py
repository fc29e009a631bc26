import groundstream
from litellm.integrations.custom_logger import CustomLogger

publisher = groundstream.Publisher()


class Groundstream(CustomLogger):
    """Add an instance to `litellm.callbacks`, or name it under `callbacks` in the proxy's settings."""

    def log_success_event(self, kwargs, response_obj, start_time, end_time):
        publisher.send(kwargs["standard_logging_object"])

    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        publisher.send(kwargs["standard_logging_object"])
