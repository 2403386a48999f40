# From the project's root: docker build --file deploy/Dockerfile --tag thermowatch .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/thermowatch \
    && /opt/thermowatch/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/thermowatch /opt/thermowatch
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin thermowatch \
    && install --directory --owner thermowatch --group thermowatch --mode 0700 /plant/state
# The user has no home, where compiled kernels would be kept.
ENV PATH="/opt/thermowatch/bin:$PATH" NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /plant
# Where the default `storage.dir` of /plant/plant.toml points.
VOLUME /plant/state
EXPOSE 9873
HEALTHCHECK --start-period=1m --timeout=10s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9873); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["thermowatch"]
CMD ["run", "plant.toml", "--listen", "0.0.0.0:9873"]
