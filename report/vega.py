"""The chart library, as one script. Bundling it takes two seconds, in which no other Python thread can run."""

from functools import cache


@cache
def script() -> str:
    """Safe inside a script element."""
    import vl_convert

    return (
        vl_convert.javascript_bundle("Object.assign(window, { vegaEmbed });")
        .replace("</script", "<\\/script")
        .replace("<!--", "<\\x21--")
    )
