# The home page, the menu and the API reference are made by docs/hooks/pages.py.
site_name: streammetrics
site_dir: build/site
use_directory_urls: false  # so that the site also opens from disk
exclude_docs: /hooks/
hooks: [docs/hooks/pages.py, docs/hooks/arguments.py]
watch: [README.md, streammetrics]
extra_css: [site.css]

theme:
  name: material
  font: false  # Its default fonts come from Google.
  features: [navigation.sections, navigation.footer]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/hooks/reference.py]
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_if_no_docstring: true  # so that docs/hooks/pages.py can report them
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_labels: false
            show_source: false
            show_overloads: false
