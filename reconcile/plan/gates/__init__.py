"""Gates say which of the owed jobs may start now.

A gate never drops work. It only stops a job, with a reason that `status` and `why` show, and is
asked again on the next pass. `per_job.py` lists the gates that look at one job, of which
the first to stop it gives the reason. `across_jobs.py` lists those that then compare the jobs with
each other. `model/gates.py` names them all.
"""

from reconcile.model.jobs import Job, JobKey
from reconcile.model.plan import PlannedJob
from reconcile.plan.gates import across_jobs, per_job
from reconcile.plan.gates.base import GateContext
from reconcile.plan.job_state import JobState


def judge(context: GateContext, jobs: dict[JobKey, Job]) -> list[PlannedJob]:
    """Each job with its state and the reason for it, in the order in which they should start."""
    not_begun = JobState()
    planned_jobs = [
        per_job.judge(context, job, context.states.get(key, not_begun)) for key, job in jobs.items()
    ]
    return across_jobs.judge(context, planned_jobs)
