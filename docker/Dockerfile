# Build from the repository's root: docker build -f docker/Dockerfile -t groundstream .
FROM python:3.12-slim AS build
# PyPI's torch brings CUDA. For a smaller image without it, name the index of PyTorch's CPU wheels here.
ARG TORCH_INDEX_URL=""
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY worker worker
RUN python -m venv /opt/groundstream \
    && if [ -n "$TORCH_INDEX_URL" ]; then \
        /opt/groundstream/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX_URL" torch; \
    fi \
    && /opt/groundstream/bin/pip install --no-cache-dir .

FROM python:3.12-slim
COPY --from=build /opt/groundstream /opt/groundstream
RUN useradd --uid 10001 --create-home groundstream && install -d -o groundstream /models
ENV PATH=/opt/groundstream/bin:$PATH HF_HOME=/models
VOLUME /models
USER 10001
ENTRYPOINT ["groundstream"]
CMD ["worker"]
