FROM python:3.11-slim-bookworm AS build
WORKDIR /source
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
# The optional secret is the CA bundle of a company proxy. It stays in this stage.
RUN --mount=type=secret,id=ca-bundle \
    if [ -f /run/secrets/ca-bundle ]; then cat /run/secrets/ca-bundle >> "$SSL_CERT_FILE"; fi \
    && python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
ENV VIRTUAL_ENV=/opt/diurnal UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
# The libraries first, so that a change of code does not install them again.
COPY docker/requirements.txt docker/
RUN python -m venv --without-pip /opt/diurnal && /opt/uv/bin/uv pip sync docker/requirements.txt
COPY . .
RUN /opt/uv/bin/uv pip install --constraints docker/requirements.txt ".[cluster,studies]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --home-dir /var/lib/diurnal --create-home diurnal
COPY --from=build /opt/diurnal /opt/diurnal
COPY docker/password.py docker/health.py /opt/diurnal/
ENV PATH=/opt/diurnal/bin:$PATH DIURNAL_DATABASE_URL=sqlite:////var/lib/diurnal/diurnal.db
USER 10001
WORKDIR /var/lib/diurnal
VOLUME /var/lib/diurnal
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=2m CMD ["python", "/opt/diurnal/health.py", "8000", "/readyz"]
ENTRYPOINT ["diurnal"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
