# Build from the repository's root:
#   docker build -f docker/Dockerfile -t groundstream .
#   docker build -f docker/Dockerfile --build-arg VARIANT=cuda -t groundstream:cuda .
FROM python:3.12-slim AS build
ARG VARIANT=cpu
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY worker worker
# PyPI's torch for Linux brings its own CUDA libraries, so that variant needs only the host's driver.
RUN pip install --no-cache-dir "uv==0.13.15" \
    && uv venv --no-python-downloads /opt/groundstream \
    && if [ "$VARIANT" = cpu ]; then export UV_TORCH_BACKEND=cpu; fi \
    && uv pip install --no-cache --compile-bytecode --python /opt/groundstream .

FROM python:3.12-slim
COPY --from=build /opt/groundstream /opt/groundstream
RUN useradd --uid 10001 --create-home groundstream && install -d -o groundstream /models
# On a GPU, torch would build some of its kernels with Triton, which needs a C compiler. It has them ready-made too.
ENV PATH=/opt/groundstream/bin:$PATH \
    TORCH_DISABLE_NATIVE_JIT=1 \
    HF_HOME=/models \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
VOLUME /models
USER 10001
WORKDIR /home/groundstream
ENTRYPOINT ["groundstream"]
CMD ["worker"]
