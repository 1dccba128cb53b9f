import type { ComponentChildren, VNode } from "preact";
import { type Settings, USUAL_SETTINGS } from "../model/edits.js";
import { Choices, Panel, Slider, Switch } from "./controls.js";

/** The limit at each step of the strength slider, in decibels. */
const LIMITS = [3, 6, 9, 12, 15, 18, 24, 30, 40, null];
const SENSITIVITIES = ["Lowest", "Low", "Usual", "High", "Highest"];

interface Props {
  settings: Settings;
  /** Only the method for files can tell music from noise. */
  forFile?: boolean;
  onChange: (change: Partial<Settings>) => void;
  children?: ComponentChildren;
}

export function SettingsPanel({ settings, forFile, onChange, children }: Props): VNode {
  const lastSensitivity = SENSITIVITIES.length - 1;
  return (
    <Panel title="What to remove">
      <Choices
        label="What to remove"
        options={{ everything: "Everything", clicks: "Clicks only" }}
        value={settings.keepBackground ? "clicks" : "everything"}
        onChange={(choice) => onChange({ keepBackground: choice === "clicks" })}
      />
      <p class="quiet">
        {settings.keepBackground ? "Keystrokes and knocks. The room stays." : "Clicks, and also fans, hum and traffic."}
      </p>
      <Slider
        label="Strength"
        value={LIMITS.indexOf(settings.limit)}
        steps={LIMITS.length - 1}
        describe={(step) => (LIMITS[step] ? `Down by ${LIMITS[step]} dB at most` : "Full")}
        onChange={(step) => onChange({ limit: LIMITS[step] ?? null })}
      />
      {(settings.keepBackground || settings.sensitivity !== USUAL_SETTINGS.sensitivity) && (
        <Slider
          label="Sensitivity"
          value={settings.sensitivity * lastSensitivity}
          steps={lastSensitivity}
          describe={(step) => SENSITIVITIES[step]!}
          onChange={(step) => onChange({ sensitivity: step / lastSensitivity })}
        />
      )}
      {forFile && (
        <Switch label="Keep music" on={!settings.removeMusic} onChange={(keep) => onChange({ removeMusic: !keep })} />
      )}
      {children}
    </Panel>
  );
}
