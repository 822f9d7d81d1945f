// The service words its refusals for programmers. Here they get the words of the screen.

const METHOD = "(?:GET|PUT|POST|DELETE)";

// Each is [pattern, replacement], applied in turn.
const REWORDINGS = [
  [/POST at least two days of readings to \S+/, "Add at least two days of them."],
  [/GET \/v1\/meters lists/, "the Meters page lists"],
  [/\. the Meters page/, ". The Meters page"],
  [/correct it first with PUT \/v1\/meters\/\{meter\}/, "correct it first on the Meters page"],
  [/POST its weather/, "upload its weather"],
  [/PUT reservoir (.+) again/, "Choose another in the settings of $1"],
  [/This needs a key of role (\w+), not (\w+)\./, "This takes a key of role $1, and yours is $2."],
  // Any other advice to make a call goes, as a clause or as a whole sentence.
  [new RegExp(`, or ${METHOD} /v1/.*?(?=\\.(?: |$))`, "g"), ""],
  [new RegExp(`(?<=^|\\. )(?:[^.]*, )?${METHOD} (?:/v1/|its ).*?\\.(?: |$)`, "g"), ""],
  [/(?<=^|\. )Send (?=an? |one |both |either )/g, "Give "],
  // Such as "modes.0.flow: Input should be greater than 0."
  [/(?<=^|\. )([a-z][\w.]*): Field required/g, (_, name) => `\`${name}\` is missing`],
  [
    /(?<=^|\. )([a-z][\w.]*): (?:Input|String|List|Dictionary|Value) should/g,
    (_, name) => `\`${name}\` should`,
  ],
  [/(?<=^|\. )([a-z_]+): /g, (_, name) => `\`${name}\`: `],
  [/should match pattern '.*?'(?=\.(?: |$))/g, "has a character that is not allowed"],
  [/, unable to parse string as an? \w+| after validation/g, ""],
  [/`([a-z][\w.]*)`/g, (_, name) => `“${fieldName(name)}”`],
  [/(?<=(?:^|\. )“)[a-z]/g, (letter) => letter.toUpperCase()],
];

const LABELS = {
  id: "name",
  timezone: "time zone",
  url: "address",
  max_gap: "longest gap",
  max_level: "maximum level",
  min_level: "minimum level",
  max_flow: "maximum flow",
  min_flow: "minimum flow",
  mains_km: "length of mains",
};

/** Places in a list count from one, as the rows of a form do. */
const fieldName = (path) =>
  path
    .replace(/^path\./, "")
    .split(".")
    .map((part) => {
      if (/^\d+$/.test(part)) return Number(part) + 1;
      return Object.hasOwn(LABELS, part) ? LABELS[part] : part.replaceAll("_", " ");
    })
    .join(" ");

export const plainly = (text) =>
  REWORDINGS.reduce((result, [pattern, words]) => result.replace(pattern, words), text).trim();
