# Apart from the solver's library, whose every symbol is public. It uses that one's tree of boxes.
cuts_dep = declare_dependency(
  link_with: static_library('sinew-cuts', 'meter.c', 'patch.c', dependencies: [base_dep, math_dep]),
)
