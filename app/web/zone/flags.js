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
  flat: { label: "Flat run", why: "A meter kept to one value, or to zero, while water flowed." },
  outage: { label: "Outage", why: "No water entered the zone. Volumes count it as zero." },
  zero: {
    label: "At zero",
    why: "The zone was shut, or its meter was dead. Exclude the period to say which.",
  },
  excluded: {
    label: "Excluded",
    why: "An operator marked the period, as a burst, planned work or a meter's fault.",
  },
};

export const reasonOf = (flag) => REASONS[flag];
