name: Bug report
description: A wrong result, a crash, a failed build, or results from AMD hardware
labels: [bug]
body:
  - type: markdown
    attributes:
      value: >
        Results from AMD hardware are welcome even when they pass. For those, give
        `scripts/report` as the program, and attach the file that it writes.
  - type: textarea
    id: problem
    attributes:
      label: What happened, and what you expected
      description: Paste the whole message, or the first wrong values.
    validations:
      required: true
  - type: textarea
    id: program
    attributes:
      label: A small program, and its build command
      render: cpp
    validations:
      required: true
  - type: textarea
    id: versions
    attributes:
      label: Versions
      description: wavemma's version or commit, the compiler's `--version`, and the GPU or its model.
    validations:
      required: true
  - type: dropdown
    id: model
    attributes:
      label: Does it also fail on the CPU model of that GPU?
      description: "`scripts/try FILE --model gfx942` runs it there, and names many mistakes in a kernel."
      options:
        - I have not tried
        - It fails there too
        - It passes there
