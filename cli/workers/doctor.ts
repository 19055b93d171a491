import { report } from "../../host/finding.ts";
import { enterCompartment } from "../../host/sandbox/compartment.ts";
import type { DoctorTask } from "../doctor/command.ts";
import { remoteChecks } from "../doctor/remote_checks.ts";

enterCompartment<DoctorTask>(async ({ configuration, task }) =>
  report([...task.findings, ...await remoteChecks(configuration, task)], task.asJson)
);
