# An image that runs both programs and the auto-sklearn sample, from the sample's locked versions.
#   docker build -t YOUR_NAME/driftcup . && docker push YOUR_NAME/driftcup
# Then set docker_image in the settings file and bundle again.
FROM python:3.9-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /opt/requirements.txt
RUN pip install --no-cache-dir --requirement /opt/requirements.txt
