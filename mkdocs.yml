site_name: ur5e_ik
site_dir: build/site
use_directory_urls: false  # so that it can be read from the disk
exclude_docs: /tools/
not_in_nav: /source/
hooks: [docs/tools/site_hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # nothing is fetched from other servers
  palette: {primary: blue grey}
  features: [navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - admonition
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            extensions: [docs/tools/docstring_lists.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}

nav:
  - Overview: index.md
  - install.md
  - tutorial.md
  - concepts.md
  - Guides:
      - pendant.md
      - rviz.md
      - own-robot.md
      - real-robot.md
      - teleoperation.md
      - learning.md
      - pallet.md
      - contact.md
      - planning.md
  - Help:
      - troubleshooting.md
      - glossary.md
  - Reference:
      - commands.md
      - client.md
      - controller.md
      - interface.md
      - configuration.md
      - programs.md
      - tools-and-frames.md
      - process-paths.md
      - geometry.md
      - simulator.md
      - moveit.md
      - episodes.md
      - library.md
      - constrained-planning.md
      - roadmaps.md
      - joints.md
      - two-arms.md
      - game-engines.md
  - Python API:
      - Overview: api.md
      - api/arm.md
      - api/ur5e_ik.md
      - api/planning.md
      - api/episodes.md
      - api/envs.md
      - api/hopper.md
      - api/unity.md
  - Background:
      - how-it-works.md
      - benchmarks.md
      - contributing.md
