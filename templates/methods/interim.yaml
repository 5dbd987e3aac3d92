# Keyed by `design.interim.boundary`.
methods:
  obrien-fleming:
    name: O'Brien-Fleming boundary
    sentence: The stopping boundaries {{ were }} those of O'Brien and Fleming [@obrien1979].
  pocock:
    name: Pocock boundary
    sentence: The stopping boundaries {{ were }} Pocock's, equal at every analysis [@pocock1977].
  haybittle-peto:
    name: Haybittle-Peto boundary
    sentence: >-
      The stopping boundary {{ was }} z = 3 at each interim analysis (Haybittle-Peto), with the final one raised to keep
      the overall type I error rate.
  spending-obrien-fleming:
    name: O'Brien-Fleming alpha spending
    sentence: >-
      The stopping boundaries {{ were }} derived from a Lan-DeMets spending function of the O'Brien-Fleming type
      [@lan1983], at the information observed at each analysis.
  spending-pocock:
    name: Pocock alpha spending
    sentence: >-
      The stopping boundaries {{ were }} derived from a Lan-DeMets spending function of the Pocock type [@lan1983], at
      the information observed at each analysis.
references:
  obrien1979: O'Brien PC, Fleming TR. A multiple testing procedure for clinical trials. Biometrics 1979;35:549-556.
  pocock1977: Pocock SJ. Group sequential methods in the design and analysis of clinical trials. Biometrika 1977;64:191-199.
  lan1983: Lan KKG, DeMets DL. Discrete sequential boundaries for clinical trials. Biometrika 1983;70:659-663.
  maurer2013: Maurer W, Bretz F. Multiple testing in group sequential trials using graphical approaches. Stat Biopharm Res 2013;5:311-320.
