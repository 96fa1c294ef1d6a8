from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ClaimsConfig(AppConfig):
    name = "claims"
    verbose_name = "Ledger"

    def ready(self) -> None:
        from claims import triggers
        from claims.services.agents import create_house_agent

        pre_migrate.connect(triggers.before_migrating, sender=self)
        post_migrate.connect(triggers.after_migrating, sender=self)
        post_migrate.connect(create_house_agent, sender=self)
