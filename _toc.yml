format: jb-book
root: book/index
parts:
  - caption: Start
    chapters:
      - file: book/0-start/setup
      - file: book/0-start/notation
      - file: book/0-start/scattering-primer
      - file: book/0-start/learning-primer
  - caption: I. From phase shifts to a potential
    numbered: 1
    chapters:
      - file: book/1-scattering/01-phase-equation
      - file: book/1-scattering/02-solving
      - file: book/1-scattering/03-training-data
      - file: book/1-scattering/04-networks
      - file: book/1-scattering/05-inversion
      - file: book/1-scattering/06-charged-particles
      - file: book/1-scattering/07-exact-inversion
      - file: book/1-scattering/08-ill-posed
      - file: book/1-scattering/09-several-waves
      - file: book/1-scattering/10-deuteron
  - caption: II. From masses to formulas
    numbered: 1
    chapters:
      - file: book/2-nuclei/01-chart
      - file: book/2-nuclei/02-gplearn
      - file: book/2-nuclei/03-misr
      - file: book/2-nuclei/04-sparsity
      - file: book/2-nuclei/05-binding-energies
      - file: book/2-nuclei/06-radii
      - file: book/2-nuclei/07-error-bars
      - file: book/2-nuclei/08-drip-lines
      - file: book/2-nuclei/09-whole-chart
      - file: book/2-nuclei/10-predicting-the-future
  - caption: III. The force
    numbered: 1
    chapters:
      - file: book/3-force/01-discovering-the-force
      - file: book/3-force/02-counts-to-phases
      - file: book/3-force/03-whole-force
      - file: book/3-force/04-triton
  - caption: Your own data
    numbered: 1
    chapters:
      - file: book/4-your-data/09-your-phase-shifts
      - file: book/4-your-data/09-your-table
  - caption: In the end
    numbered: 1
    chapters:
      - file: book/5-close/what-the-data-told-us
  - caption: Appendices
    chapters:
      - file: book/appendices/papers
      - file: book/appendices/teaching
      - file: book/appendices/glossary
      - file: book/appendices/data
      - file: book/appendices/api
      - file: book/appendices/benchmarks
      - file: book/appendices/contributing
      - file: book/appendices/references
