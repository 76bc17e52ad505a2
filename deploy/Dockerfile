# From the top of the checkout: docker build -f deploy/Dockerfile -t motifdask .
FROM python:3.11-slim

COPY pyproject.toml README.md /source/
COPY motifdask /source/motifdask
COPY catalogs /source/catalogs
COPY pipelines /source/pipelines
RUN pip install --no-cache-dir "/source[s3]" && rm -r /source
COPY deploy/scheduler.sh deploy/worker.sh /usr/local/bin/

# Compose runs the image as the user who owns the files, for whom only /tmp is writable.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
USER 65534
CMD ["motifdask", "--help"]
