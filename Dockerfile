FROM python:3.14-slim AS base
RUN useradd --create-home --uid 1000 promptaste \
    && mkdir /store /cache /prefect \
    && chown promptaste /store /cache /prefect
ENV PROMPTASTE_HOME=/store XDG_CACHE_HOME=/cache DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false
WORKDIR /src
COPY . .

# Only extract, report and serve, on processors.
FROM base AS small
RUN pip install --no-cache-dir --constraint constraints.txt --requirement requirements-small.txt \
    && pip install --no-cache-dir --no-deps . \
    && rm -rf /src/* /cache/*
USER promptaste
WORKDIR /home/promptaste
CMD ["promptaste", "--help"]

# The default target. The default build of PyTorch brings its own CUDA libraries, so one image serves both pools.
FROM base AS complete
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && python -m spacy download en_core_web_sm --no-deps \
    && rm -rf /src/* /cache/*
USER promptaste
WORKDIR /home/promptaste
CMD ["promptaste", "--help"]
