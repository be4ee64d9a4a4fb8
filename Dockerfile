FROM python:3.11-slim

# The default build of PyTorch brings its own CUDA libraries, so one image serves both pools.
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && python -m spacy download en_core_web_sm --no-deps \
    && python -m spacy download en_core_web_md --no-deps \
    && rm -rf /src/*

RUN useradd --create-home --uid 1000 promptaste \
    && mkdir /store /cache /prefect \
    && chown promptaste /store /cache /prefect
USER promptaste
WORKDIR /home/promptaste
ENV PROMPTASTE_HOME=/store XDG_CACHE_HOME=/cache DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false
CMD ["promptaste", "--help"]
