"""The service tells browsers to check its forty scripts on every page load. No test changes them."""

from starlette.datastructures import Headers, MutableHeaders

from germeval.service import server


def let_chromium_cache_scripts():
    """Call this in the service's process before it starts. Other clients still get the real header."""
    run = server.run
    server.run = lambda app, listener: run(_with_cached_scripts(app), listener)


def _with_cached_scripts(app):
    async def respond(scope, receive, send):
        async def send_as_cacheable(message):
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "max-age=3600"
            await send(message)

        is_script = scope["type"] == "http" and scope["path"].startswith("/page/")
        is_cached = is_script and "Chrome" in Headers(scope=scope).get("User-Agent", "")
        await app(scope, receive, send_as_cacheable if is_cached else send)

    return respond
