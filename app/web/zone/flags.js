// Why cleaning leaves a slot out, in an operator's words.

const REASONS = {
  gap: { label: "Gap", why: "A meter sent nothing, or marked its reading as bad." },
  spike: {
    label: "Spike",
    why: "A meter jumped far from its neighbouring readings, and came straight back.",
  },
  outlier: {
    label: "Outlier",
    why: "The flow was far outside what is normal for the time of day.",
  },
  flat: { label: "Flat run", why: "A meter kept to one value for longer than real flow does." },
  outage: { label: "Outage", why: "No water entered the zone. Volumes count it as zero." },
  excluded: {
    label: "Excluded",
    why: "An operator marked the period, as a burst or as planned work.",
  },
};

export const reasonOf = (flag) => REASONS[flag];
