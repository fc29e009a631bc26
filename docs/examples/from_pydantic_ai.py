import groundstream

publisher = groundstream.Publisher()


async def run(agent, prompt, **options):
    """Use in place of `agent.run`."""
    result = await agent.run(prompt, **options)
    publisher.send({"agent": agent.name, "messages": result.all_messages()})
    return result
