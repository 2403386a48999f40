"""How Grafana fills in variables, after its sources: provisioning's `values.go`, `formatRegistry.ts` of its scenes,
and `escaping.ts` of its Prometheus data source."""

import re


def provisioned(text, environment):
    """Each `${NAME}` is expanded, and then each `$NAME` or `${NAME}` in the result."""

    def expand(pattern, text):
        return re.sub(pattern, lambda found: environment.get(found[1].strip("{}"), ""), text)

    return "$".join(expand(r"\$(\{\w+\}|\w+)", expand(r"\$(\{\w+\})", part)) for part in text.split("$$"))


def interpolated(query, asset):
    """A panel's query for one chosen asset."""
    by_format = {"raw": asset, None: asset.replace("\\", "\\\\").replace("'", "\\\\'")}
    query = query.replace("$__rate_interval", "1m")
    return re.sub(r"\$asset\b|\$\{asset(?::(\w+))?\}", lambda found: by_format[found[1]], query)
