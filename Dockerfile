FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr tesseract-ocr-ara \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 gistmill \
    && install -d -o gistmill /models /digests

# The CPU build by default. The GPU service passes PyPI, whose build has CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /src
COPY constraints.txt .
RUN pip install --no-cache-dir --constraint constraints.txt --index-url "$TORCH_INDEX" --no-deps torch
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[ocr]'

USER gistmill
WORKDIR /home/gistmill
ENV HF_HOME=/models/huggingface GISTMILL_CACHE=/models/converted
ENTRYPOINT ["gistmill"]
