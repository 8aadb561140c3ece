frigate_sources = files(
  '__init__.py',
  '__main__.py',
  'clients.py',
  'command.py',
  'decoding.py',
  'detector.py',
  'endpoint.py',
  'engine.py',
  'log.py',
  'models.py',
  'protocol.py',
  'server.py',
  'store.py',
)

frigate_names = []
foreach source : frigate_sources
  frigate_names += import('fs').name(source)
endforeach
custom_target(
  'python-frigate',
  input: frigate_sources,
  output: frigate_names,
  command: [find_program('ln'), '-srf', '@INPUT@', '@OUTDIR@'],
  build_by_default: true,
)
