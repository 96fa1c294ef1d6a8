release: factbench migrate --no-input
web: gunicorn factbench.wsgi --bind ${HOST:-127.0.0.1}:${PORT:-8000} --workers ${WEB_CONCURRENCY:-2} --threads 4
quick: celery -A factbench.celery worker --queues quick --hostname quick@%h --pool threads --concurrency 4
scoring: celery -A factbench.celery worker --queues scoring --hostname scoring@%h --pool solo
slow: celery -A factbench.celery worker --queues slow --hostname slow@%h --pool threads --concurrency 6
beat: celery -A factbench.celery beat
