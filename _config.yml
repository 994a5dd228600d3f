title: Nuclei from Data
author: the authors of Nuclei from Data
copyright: "2026"
only_build_toc_files: true
# only_build_toc_files alone would still read the virtual environment.
exclude_patterns: [.venv, _build, tests, helpers, data, benchmarks, README.md, CHANGELOG.md, "**.ipynb_checkpoints"]

# Roughly what a chapter costs from an empty cache, where a light one costs 1. `nucbook build`
# starts with the costliest, so that no core is idle at the end, and estimates the time left.
chapter_costs:
  04-networks: 20
  03-whole-force: 20
  10-predicting-the-future: 20
  05-binding-energies: 15
  08-ill-posed: 15
  09-whole-chart: 15
  01-discovering-the-force: 12
  09-several-waves: 11
  06-radii: 8
  09-your-table: 8
  04-triton: 7
  02-counts-to-phases: 6
  02-gplearn: 5
  03-misr: 5
  04-sparsity: 5
  08-drip-lines: 4
  07-error-bars: 3
  09-your-phase-shifts: 3
  02-solving: 2
  03-training-data: 2
  05-inversion: 2
  06-charged-particles: 2
  07-exact-inversion: 2
  10-deuteron: 2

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
