- id: triage-check
  name: triage check
  description: Find the calls, options and flags that your training libraries no longer take.
  entry: triage check
  language: python
  files: \.(py|ipynb|ya?ml|json|sh|bash|zsh|slurm|sbatch|pbs|job)$
  require_serial: true
