import type { Configuration } from "../../host/configuration.ts";
import { type Finding, findingFromError, missingFolders } from "../../host/finding.ts";
import { isOpenAi } from "../../host/listener/agent_plan.ts";
import { statusOf } from "../../host/listener/client.ts";
import { recordedFolders } from "../../host/listener/control_record.ts";
import { shardOutage, shardTally } from "../../host/listener/gateway_status.ts";
import { otherVersionWarning } from "../../host/listener/other_version.ts";
import { listenersFolder } from "../../host/listener/plan.ts";
import type { MachineInfo } from "../../host/listener/programs.ts";
import { planSpeech } from "../../host/listener/speech_plan.ts";
import { planVoice } from "../../host/listener/voice_plan.ts";
import { dataChecks } from "./data_checks.ts";
import { privacyChecks } from "./privacy_checks.ts";

/** The checks that need only this machine. */
export async function localChecks(machine: MachineInfo): Promise<Finding[]> {
  const { configuration } = machine;
  const { folders, settings, roots } = configuration;
  const voice = planVoice(machine);
  return [
    {
      check: "settings",
      status: "ok",
      detail: `${folders.settings}, in the zone ${settings.timeZone || Temporal.Now.timeZoneId()}`,
    },
    ...configuration.warnings.map((warning) => findingFromError("settings", "warn", warning, "Restore it.")),
    ...missingFolders([...roots.projects, ...roots.uploads]),
    ...privacyChecks(configuration),
    ...await dataChecks(configuration),
    voice.backend !== "disabled" && "missing" in voice
      ? {
        check: "voice",
        status: "fail",
        detail: "Voice notes cannot be transcribed.",
        fix: `Provide ${voice.missing.join("; ")}.`,
      }
      : { check: "voice", status: "ok", detail: voice.backend },
    ...checkTranscriptionModel(settings),
    ...checkSpeechSettings(machine),
    ...await checkListeners(configuration),
  ];
}

function checkSpeechSettings(machine: MachineInfo): Finding[] {
  const speech = planSpeech(machine);
  if (speech.backend === "disabled") return [];
  if ("missing" in speech) {
    const fix = `Provide ${speech.missing.join("; ").replace(/\.$/, "")}.`;
    return [{ check: "speech", status: "fail", detail: "Nova cannot speak.", fix }];
  }
  if (!("endpoint" in speech.synthesiser) || !isOpenAi(speech.synthesiser.endpoint)) return [];
  return [{
    check: "speech",
    status: "warn",
    detail: "OpenAI shuts down all its models for /audio/speech on 6 January 2027.",
    fix: 'Point speech.endpoint at another service, or set speech.backend to "fish" or "command".',
  }];
}

function checkTranscriptionModel({ voice }: Configuration["settings"]): Finding[] {
  if (voice?.backend !== "api" || voice.model !== "whisper-1" || !voice.endpoint || !isOpenAi(voice.endpoint)) {
    return [];
  }
  return [{
    check: "voice",
    status: "warn",
    detail: "OpenAI's last day for whisper-1 is 26 February 2027.",
    fix: 'Set voice.model to "gpt-transcribe" in nova.json.',
  }];
}

async function checkListeners(configuration: Configuration): Promise<Finding[]> {
  const reports = await Promise.all(recordedFolders(listenersFolder(configuration)).map(statusOf));
  if (reports.length === 0) return [{ check: "listener", status: "ok", detail: "not started" }];
  return reports.map((report): Finding => {
    const { accountId, state, lastError, warnings = [], details, supervisorPid } = report;
    const check = `listener (${accountId})`;
    const uncertain = details?.common.uncertainDeliveries.length;
    if (state === "failed") {
      return findingFromError(
        check,
        "fail",
        lastError ?? state,
        'Start it again with "discord-nova listen", or leave it off with "discord-nova stop".',
      );
    }
    if (state === "unreachable") {
      return {
        check,
        status: "fail",
        detail: "It does not answer.",
        fix: `End process ${supervisorPid}, and start it again.`,
      };
    }
    if (state === "recovering" && lastError) return findingFromError(check, "fail", lastError, "It keeps trying.");
    if (state === "recovering") {
      return { check, status: "warn", detail: "It is reconnecting.", fix: "Check the network. It keeps trying." };
    }
    const outage = details && shardOutage(details.common.gateway);
    if (outage) return { check, status: "warn", detail: outage, fix: "See discordstatus.com. It keeps trying." };
    if (uncertain) {
      return {
        check,
        status: "warn",
        detail: `${uncertain} delivery(s) uncertain.`,
        fix: 'Tell Nova "nova deliveries".',
      };
    }
    const warning = otherVersionWarning(report) ?? warnings.find((one) => !configuration.warnings.includes(one));
    if (warning) return findingFromError(check, "warn", warning, "See its log.");
    const tally = details && shardTally(details.common.gateway);
    return { check, status: "ok", detail: tally ? `${state}, ${tally}` : state };
  });
}
