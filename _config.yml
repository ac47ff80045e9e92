title: "aelib: two works on autoencoders, reproduced"
author: the aelib project
copyright: "2026"
only_build_toc_files: true
# Hidden folders, such as the cache of pytest, hold Markdown files too.
exclude_patterns: [".*", _build, notebooks]

# papermill executes the notebooks; the book only renders what they produced.
execute:
  execute_notebooks: "off"

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  home_page_in_navbar: false
  use_multitoc_numbering: false

sphinx:
  extra_extensions:
    - aelib.runner.site
    - sphinx.ext.autodoc
    - sphinx-mathjax-offline
    - sphinx_proof
  recursive_update: true
  config:
    autodoc_default_options:
      exclude-members: get_feature_names_out, set_fit_request, set_score_request, set_transform_request, set_inverse_transform_request
    autodoc_inherit_docstrings: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    html_css_files: [aelib.css]
    html_js_files: [figure2.js, scrolling.js]
    html_static_path: [book/_static]
    html_theme_options:
      use_download_button: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    # Docstrings name types of other projects, whose inventories would need a network.
    nitpick_ignore_regex: [["py:.*", ".*"]]
