# `init` and `upgrade` add these to the dvc.yaml of a project that has data.parcels.
roll:
  cmd: python -m stages.reassessment.roll
  params: [data, report, roll]
  deps: [data/parcels, "${roll.overrides}", data/ingested, data/account.zip, data/selection.zip,
         data/evaluation.zip, models/model.homeworth,
         stages/reassessment/roll.py, stages/common, homeworth]
  outs: [data/roll.csv, data/desk_review.xlsx, data/roll.zip]

roll_report:
  cmd: python -m stages.reassessment.report
  params: [data, report, roll]
  deps: [data/ingested, data/account.zip, data/evaluation.zip, data/roll.zip, models/model.homeworth,
         stages/reassessment/report.py, stages/common, homeworth]
  outs: [roll.html]
  metrics:
    - metrics/roll.json: {cache: false}
