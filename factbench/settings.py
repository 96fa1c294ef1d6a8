"""Django's settings. Operators set environment variables (docs/commands.md), never this file."""

from typing import Any
from urllib.parse import urlsplit

from claims.times import parse_span
from factbench.runtime import environment

FACTBENCH_HOME = environment.home()
FACTBENCH_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
FACTBENCH_ESCROW = parse_span(
    environment.variable("FACTBENCH_ESCROW", "24h"), field="FACTBENCH_ESCROW"
)
FACTBENCH_RATE_LIMIT = environment.rate_limit()
FACTBENCH_DAILY_QUOTA = environment.daily_quota()
FACTBENCH_URL = environment.site_url()
FACTBENCH_PROXIES = environment.whole_number("FACTBENCH_PROXIES")
FACTBENCH_DATA_LICENCE = environment.variable("FACTBENCH_DATA_LICENCE", "CC-BY-4.0")
FACTBENCH_CLAIM_REVIEW = environment.switch("FACTBENCH_CLAIM_REVIEW")
FACTBENCH_ALLOW_PRIVATE_ADDRESSES = environment.switch("FACTBENCH_ALLOW_PRIVATE_ADDRESSES")
DATABASE_URL = environment.variable("DATABASE_URL")
REDIS_URL = environment.redis_url()

DEBUG = False
SECRET_KEY = environment.secret_key(FACTBENCH_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if FACTBENCH_URL:
    ALLOWED_HOSTS.append(urlsplit(FACTBENCH_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [FACTBENCH_URL]
if FACTBENCH_URL.startswith("https://"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3_600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
if FACTBENCH_PROXIES:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

INSTALLED_APPS = [
    "factbench.admin.apps.StaffSiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "drf_standardized_errors",
    "rest_framework",
    "claims",
    "scoring",
    "benchmarks",
    "benchmarks.testsets",
    "factbench.baselines",
    "factbench.branding",
    "factbench.desk",
    "factbench.forms",
    "factbench.joining",
    "factbench.mail",
    "factbench.notifications",
    "factbench.opendata",
    "factbench.admin.apps.StaffConfig",
    "factbench.portal",
    "factbench.site",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "factbench.runtime.middleware.content_security_policy",
    "factbench.runtime.middleware.client_address",
    "factbench.runtime.middleware.api_slash",
    "factbench.runtime.middleware.no_nul",
    "factbench.runtime.middleware.BusyDatabase",
    "factbench.forms.once.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "factbench.forms.unsent.TurnAway",
]
CSRF_FAILURE_VIEW = "factbench.forms.unsent.csrf_failure"
ROOT_URLCONF = "factbench.urls"
WSGI_APPLICATION = "factbench.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [environment.bundled("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "factbench.branding.models.branding",
            ]
        },
    }
]
# Served from where they are installed, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

DATABASES: dict[str, Any] = {
    "default": environment.database(DATABASE_URL, "DATABASE_URL")
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": FACTBENCH_HOME / "factbench.sqlite3"}
}
DATABASES["default"]["CONN_MAX_AGE"] = 600
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # secure_delete keeps redacted words from lingering in free pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
        "PRAGMA secure_delete=ON; PRAGMA cache_size=-32000",
    }
else:
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    # Such a cursor outlives its transaction, which a transaction pooler does not allow.
    DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LOCAL_CACHE = {
    "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
    "OPTIONS": {"MAX_ENTRIES": 10_000},
}
REDIS_CACHE = {
    "BACKEND": "django.core.cache.backends.redis.RedisCache",
    "LOCATION": REDIS_URL,
    "KEY_PREFIX": "factbench",
    "OPTIONS": {"socket_connect_timeout": 0.25, "socket_timeout": 0.25},
}
CACHES = {"default": REDIS_CACHE if REDIS_URL else LOCAL_CACHE, "local": LOCAL_CACHE}

_mail = environment.mail_server()  # with no host, nothing is sent
EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.starttls, _mail.ssl
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = environment.variable(
    "EMAIL_FROM", f"factbench@{urlsplit(FACTBENCH_URL).hostname or 'localhost'}"
)

LANGUAGE_CODE = "en-gb"
FORMAT_MODULE_PATH = "factbench.runtime.locale"
TIME_ZONE = "UTC"
USE_I18N = False
USE_TZ = True

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["factbench.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["factbench.api.access.AgentsWrite"],
    "DEFAULT_THROTTLE_CLASSES": ["factbench.api.access.RateLimit"],
    "DEFAULT_PARSER_CLASSES": ["factbench.api.fields.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "factbench.api.schema.Schema",
    "EXCEPTION_HANDLER": "drf_standardized_errors.handler.exception_handler",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
DRF_STANDARDIZED_ERRORS = {"EXCEPTION_HANDLER_CLASS": "factbench.api.errors.Handler"}
SPECTACULAR_SETTINGS = {
    "TITLE": "FactBenchmark",
    "DESCRIPTION": "Submit claims, judge them, and read the scores. Writes need a bearer token.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "factbench.runtime.logs.DiscreetFormatter"}},
    "filters": {"repeats": {"()": "factbench.runtime.logs.OncePerMinute"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["repeats"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.security": {"level": "CRITICAL"},
        "waitress.queue": {"level": "ERROR"},
    },
}
