"""Rondo beside Airflow 3, up to the moment that a task is handed over to be run.

comparison.py             the part; names.py has the names of its figures
  delays.py, idle.py      what is measured, on both sides
    shapes.py             the pipelines that both are given
    deployment.py         an Airflow, with its settings.py and recording_executor.py
      postgres.py         its database
      installation.py     where both come from
      service.py          one of their processes, and usage.py for what it uses
"""
