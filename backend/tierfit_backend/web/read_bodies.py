"""Lets a middleware pass on a request whose body it has read."""

from starlette.types import Message, Receive


def receiving(body: bytes, receive: Receive) -> Receive:
    """Give the body that has been read, and then whatever the connection has to say."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_body_first() -> Message:
        return unread.pop() if unread else await receive()

    return receive_body_first
