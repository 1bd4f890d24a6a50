bundle:
  name: globstay

include:
  - resources/*.yml

variables:
  catalog:
    description: The catalog that holds every table and the landing volume.
    default: globstay
  on_call:
    description: Who hears of a failed night.
    default: data-team@example.com

targets:
  dev:
    mode: development
    default: true
  prod:
    mode: production
    variables:
      catalog: globstay_prod
    workspace:
      root_path: /Workspace/Shared/.bundle/${bundle.name}/${bundle.target}
