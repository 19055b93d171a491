import { isTimeZone } from "../../../host/time_zone.ts";
import { UserError } from "../../../host/user_error.ts";
import { isTypoOf } from "../../api/nearest.ts";
import type { Reading } from "./reading.ts";

const MAX_CHOICES = 5;
const MAX_WORDS = 6;
const AREAS = ["Europe", "America", "Asia", "Africa", "Australia", "Pacific", "Atlantic", "Indian"];
const NAME_A_CITY = "Name your country or a large city with the same time, such as `Berlin` or `New York`.";

/**
 * Names that the zone database lacks, or reads otherwise than people mean them: its `EST` has no summer time. A name
 * that is listed for several zones is asked about.
 */
const OTHER_NAMES: Record<string, string> = {
  "UTC": "utc,gmt,zulu",
  "Europe/London": "gmt,bst,uk,britain,england,scotland,wales",
  "Europe/Berlin": "cet,cest,central european,germany,munich,hamburg,frankfurt",
  "Europe/Athens": "eet,eest,eastern european",
  "America/New_York": "est,edt,et,eastern,east coast,nyc,new york city,georgia,boston,miami,atlanta,washington dc",
  "America/Chicago": "cst,cdt,ct,central,houston,dallas,austin",
  "America/Denver": "mst,mdt,mt,mountain",
  "America/Phoenix": "mst,arizona",
  "America/Los_Angeles": "pst,pdt,pt,pacific,west coast,california,la,sf,san francisco,seattle",
  "America/Anchorage": "akst,akdt,alaska",
  "Pacific/Honolulu": "hst,hawaii",
  "Asia/Tbilisi": "georgia",
  "Europe/Istanbul": "turkey",
  "Europe/Prague": "czech republic",
  "Asia/Dubai": "uae",
  "Asia/Seoul": "kst,korea",
  "Asia/Singapore": "sgt",
  "Pacific/Auckland": "nz,nzst,nzdt",
  "Asia/Kolkata": "ist,india,delhi,new delhi,mumbai,bangalore,bengaluru",
  "Europe/Dublin": "ist",
  "Asia/Jerusalem": "ist,tel aviv",
  "Asia/Shanghai": "cst,china,beijing",
  "Asia/Tokyo": "jst",
  "Australia/Sydney": "aest,aedt",
  "Australia/Brisbane": "aest",
};

/** Reads a time zone from its IANA name, a city, a country or an abbreviation. */
export function readTimeZone(text: string): Reading<string> {
  if (/^(utc|gmt)?\s*[-+−]\s*\d/i.test(text)) {
    throw new UserError(`An offset does not say when your clocks change. ${NAME_A_CITY}`);
  }
  const written = text.replace(/\s*\/\s*/g, "/").replaceAll(" ", "_");
  if (/^[\w/+-]+$/.test(written) && written.includes("/") && isTimeZone(written)) return { value: spelled(written) };
  const name = text.replace(/^.*\//, "");
  const named = zonesNamed(name);
  const { agreed, either } = named.length > 0 ? { agreed: named, either: [] } : zonesOfHalves(name);
  const [value, ...others] = agreed;
  if (value && others.length === 0) return { value };
  if (others.length >= MAX_CHOICES) throw new UserError("That has many time zones. Name a large city near you.");
  const typos = allZones().filter((zone) => isTypoOf(plainName(name), cityOf(zone)));
  const choices = [...new Set(value ? agreed : [...typos, ...either])];
  if (choices.length === 0) throw new UserError(`I know no time zone by that name. ${NAME_A_CITY}`);
  return { question: "Which time zone do you mean?", choices: choices.slice(0, MAX_CHOICES) };
}

const allZones = (): string[] => Intl.supportedValuesOf("timeZone");
const spelled = (zone: string): string => Temporal.Now.zonedDateTimeISO(zone).timeZoneId;
const cityOf = (zone: string): string => plain(zone.replace(/^.*\//, ""));

/** Lower case, with no accents or punctuation. */
function plain(text: string): string {
  return text.normalize("NFD").replace(/[\p{M}.'’]/gu, "").toLowerCase().replace(/[^\p{L}\d]+/gu, " ").trim();
}

function plainName(text: string): string {
  return plain(text).replace(/^the | (standard |daylight |summer )?time$/g, "");
}

function zonesNamed(text: string): string[] {
  const name = plainName(text);
  return [byOtherName, byCity, byCountry].values().map((find) => find(name)).find(({ length }) => length > 0) ?? [];
}

/**
 * Reads two names in a row. "Berlin, Germany" agree on a zone. "London, Ontario" do not, so what either names can only
 * be suggested.
 */
function zonesOfHalves(text: string): { agreed: string[]; either: string[] } {
  const words = plain(text).split(" ");
  const splits = words.length > MAX_WORDS
    ? []
    : words.slice(1).map((_, index) =>
      [words.slice(0, index + 1), words.slice(index + 1)].map((half) => zonesNamed(half.join(" ")))
    );
  return {
    agreed: [...new Set(splits.flatMap(([first = [], second = []]) => first.filter((zone) => second.includes(zone))))],
    either: splits.flat().filter(({ length }) => length < MAX_CHOICES).flat(),
  };
}

function byOtherName(name: string): string[] {
  return Object.keys(OTHER_NAMES).filter((zone) => OTHER_NAMES[zone]?.split(",").includes(name));
}

function byCity(name: string): string[] {
  const listed = allZones().filter((zone) => cityOf(zone) === name);
  // The list has one name for each zone, which may be an old one: Kiev, and not Kyiv.
  const linked = AREAS.map((area) => `${area}/${name.replaceAll(" ", "_")}`);
  return listed.length > 0 ? listed : linked.filter(isTimeZone).slice(0, 1).map(spelled);
}

function byCountry(name: string): string[] {
  const names = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const wanted = /^(usa?|america)$/.test(name) ? "united states" : name;
  const regions = letters.flatMap((first) => letters.map((second) => first + second))
    .filter((code) => wanted && plain(names.of(code) ?? "") === wanted);
  return [...new Set(regions.flatMap((code) => new Intl.Locale(`und-${code}`).getTimeZones() ?? []))];
}
