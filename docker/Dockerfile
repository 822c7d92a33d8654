# Build from the repository's root: docker build -f docker/Dockerfile --target services -t spotcore .
# Targets: services; tfserving, which adds the TensorFlow Serving client; model, which holds the SavedModel.
ARG BASE=python:3.13-slim

FROM ${BASE} AS base
# Kernels are compiled for this processor, so that they are found again on any node. Arm needs CPU=generic.
ARG CPU=x86-64-v3
ENV PATH=/opt/spotcore/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/spotcore/kernels \
    NUMBA_CPU_NAME=${CPU} \
    NUMBA_CPU_FEATURES="" \
    MALLOC_ARENA_MAX=2 \
    HOME=/tmp

FROM base AS source
RUN python3 -m venv /opt/installer && python3 -m venv --without-pip /opt/spotcore
ENV INSTALL="/opt/installer/bin/pip --no-cache-dir --python /opt/spotcore/bin/python install --quiet"
COPY pyproject.toml README.md LICENSE /source/
COPY libs /source/libs
COPY services /source/services

FROM source AS installed
RUN $INSTALL /source && spotcore serve --warm-only && spotcore demo --out /tmp/demo

FROM installed AS with-tensorflow
RUN $INSTALL "/source[tfserving]" && spotcore serve --warm-only

FROM with-tensorflow AS exported
RUN $INSTALL "/source[train]" && spotcore train --shipped --out /exported

FROM base AS runtime
USER 10001:10001
WORKDIR /tmp

FROM runtime AS model
COPY --from=exported /exported/saved_model/1 /opt/spotcore/model

FROM runtime AS tfserving
COPY --from=with-tensorflow /opt/spotcore /opt/spotcore
ENTRYPOINT ["spotcore"]

FROM runtime AS services
COPY --from=installed /opt/spotcore /opt/spotcore
ENTRYPOINT ["spotcore"]
