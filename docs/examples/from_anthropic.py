from publish import publish


def chat(client, **request):
    """Use in place of `client.messages.create`."""
    response = client.messages.create(**request)
    publish({"agent": "support", "request": request, "response": response})
    return response
