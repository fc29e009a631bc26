import groundstream

publisher = groundstream.Publisher()


def chat(client, **request):
    """Use in place of `client.chat.completions.create`. `client.responses.create` is logged the same way."""
    response = client.chat.completions.create(**request)
    publisher.send({"agent": "support", "request": request, "response": response})
    return response
