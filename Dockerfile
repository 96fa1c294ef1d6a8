FROM python:3.13-slim

# Such as "ml,parquet".
ARG EXTRAS=""
COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.lock "/src${EXTRAS:+[$EXTRAS]}" \
    && case "$EXTRAS" in *averitec*) \
        python -c "import nltk; nltk.download(['punkt_tab', 'wordnet'], \
            '/usr/local/share/nltk_data', raise_on_error=True)";; \
    esac \
    && rm -r /src \
    && useradd --create-home factbench \
    && install -d -o factbench /data

USER factbench
ENV FACTBENCH_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["gunicorn", "factbench.wsgi", "--bind", "0.0.0.0:8000", "--workers", "2", "--threads", "4"]
