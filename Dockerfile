FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/tierfit && /opt/tierfit/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/tierfit /opt/tierfit
RUN useradd --create-home tierfit && install -d -o tierfit /var/cache/tierfit
USER tierfit
ENV PATH=/opt/tierfit/bin:$PATH TIERFIT_CACHE_DIR=/var/cache/tierfit
# The cache is keyed by processor, so it stays writable: another machine compiles again.
RUN python -c "from tierfit.warmup import compile_core; compile_core()"
CMD ["tierfit", "serve"]
