# Serves the folder that `biomtdnn pack` wrote, mounted at /model. See docs/check/offline.md.
FROM python:3.11-slim AS build
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt
WORKDIR /source
COPY constraints.txt ./
# PyPI's torch for Linux brings several gigabytes of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" torch
COPY . ./
RUN pip install '.[serve]'

FROM python:3.11-slim
COPY --from=build /opt/venv /opt/venv
RUN useradd --uid 10001 --no-create-home checker
USER 10001
# Only /tmp is ever written, so the container can run with --read-only.
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp HF_HUB_OFFLINE=1
EXPOSE 8000
HEALTHCHECK --start-period=5m --timeout=10s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
# On this address the server refuses to start until BIOMTDNN_API_KEY is set. The image holds no key.
ENTRYPOINT ["biomtdnn", "serve", "/model", "--host", "0.0.0.0"]
