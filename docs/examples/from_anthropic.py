import groundstream

publisher = groundstream.Publisher()


def chat(client, **request):
    """Use in place of `client.messages.create`."""
    response = client.messages.create(**request)
    publisher.send({"agent": "support", "request": request, "response": response})
    return response
