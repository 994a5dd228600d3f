title: Nuclei from Data
author: the authors of Nuclei from Data
copyright: "2026"
only_build_toc_files: true
# only_build_toc_files alone would still read the virtual environment.
exclude_patterns: [.venv, _build, tests, helpers, data, benchmarks, README.md, CHANGELOG.md, "**.ipynb_checkpoints"]

# Roughly what a chapter costs from an empty cache, where a light one costs 1. `nucbook build`
# starts with the costliest, so that no core is idle at the end, and estimates the time left.
chapter_costs:
  04-networks: 15
  05-binding-energies: 14
  03-whole-force: 13
  03-misr: 12
  08-ill-posed: 11
  10-predicting-the-future: 11
  01-discovering-the-force: 10
  09-whole-chart: 7
  04-triton: 6
  09-several-waves: 6
  06-radii: 6
  02-counts-to-phases: 5
  08-drip-lines: 5
  07-error-bars: 4
  02-gplearn: 3

# For a plain `jupyter-book build .`. `nucbook build` runs the notebooks itself.
execute:
  execute_notebooks: cache
  timeout: -1
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

launch_buttons:
  notebook_interface: ""

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx-mathjax-offline
    - nucbook.publishing.extension
  recursive_update: true
  config:
    html_theme_options:
      navbar_persistent: []  # a second search box, in a strip of its own
      collapse_navbar: true  # Otherwise each page copies the headings of all the others.
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    myst_heading_anchors: 3
    myst_dmath_double_inline: true  # as JupyterLab reads "text $$x$$"
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    autodoc_mock_imports: [keras, tensorflow]
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_attr_annotations: false
    napoleon_google_docstring: false
    napoleon_use_rtype: false
    napoleon_use_ivar: true
    default_role: py:obj  # A `name` in a docstring links to its entry.
    strip_signature_backslash: true  # Otherwise `formula_` loses its underscore.
    add_module_names: false
    toc_object_entries_show_parents: hide
    # Types in docstrings belong to other projects, whose manuals an offline build cannot reach.
    nitpick_ignore_regex: [["py:.*", ".*"]]
