import { isTimeZone } from "../../../host/time_zone.ts";
import { UserError } from "../../../host/user_error.ts";
import { isTypoOf } from "../../api/nearest.ts";
import type { Reading } from "./reading.ts";

const MAX_CHOICES = 5;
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
  "America/New_York": "est,edt,et,eastern,east coast,nyc,boston,miami,atlanta,washington dc",
  "America/Chicago": "cst,cdt,ct,central,houston,dallas,austin",
  "America/Denver": "mst,mdt,mt,mountain",
  "America/Phoenix": "mst,arizona",
  "America/Los_Angeles": "pst,pdt,pt,pacific,west coast,california,la,sf,san francisco,seattle",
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
  const name = plain(text.replace(/^.*\//, "")).replace(/^the | (standard |daylight |summer )?time$/g, "");
  const [value, ...others] = [byOtherName, byCity, byCountry].values().map((find) => find(name))
    .find(({ length }) => length > 0) ?? [];
  if (value && others.length === 0) return { value };
  if (others.length >= MAX_CHOICES) throw new UserError("That has many time zones. Name a large city near you.");
  const choices = value ? [value, ...others] : allZones().filter((zone) => isTypoOf(name, cityOf(zone)));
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
