"""The pendant's page: viser's controls and scene, which show a `Pendant` and pass on what the user does."""
