# Adds an S3 server to docker-compose.yml, and makes it the remote store. docs/service.md says how to start it.
x-keys: &keys
  AWS_ACCESS_KEY_ID: promptaste
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?Set S3_PASSWORD in .env}

x-client: &client
  environment:
    <<: *keys
    PROMPTASTE_REMOTE: s3://promptaste
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_SESSION_TOKEN: !reset null
    PROMPTASTE_REMOTE_WAIT: "600"
  depends_on:
    s3:
      condition: service_started

services:
  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a password, and SeaweedFS cannot open it without the gRPC port that changes identities.
    # So every port stays inside this container. The first upload makes the bucket.
    command:
      - server
      - -s3
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3.localSocket=/tmp/s3.sock
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1000
      - -volume.max=0
    environment: *keys
    volumes:
      - s3:/data
      - s3-socket:/tmp

  # Serves the S3 socket, and nothing else, to the other containers and to this machine.
  s3:
    image: alpine/socat:1.8.0.3
    init: true
    restart: unless-stopped
    command: ["TCP-LISTEN:8333,fork,reuseaddr,backlog=128", "UNIX-CONNECT:/tmp/s3.sock"]
    volumes:
      - s3-socket:/tmp
    ports:
      - 127.0.0.1:8333:8333
    depends_on:
      - seaweedfs

  deploy: *client
  cpu-worker: *client
  cuda-worker: *client
  no-gpu-worker: *client

volumes:
  s3:
  s3-socket:
