import { FileDown, FileUp, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { save } from "../model/download.js";
import { changeProfile, deleteProfile, importProfile, profiles, type SavedProfile } from "../model/profiles.js";
import { Button, FileButton, Panel } from "./controls.js";

interface Props {
  active: readonly SavedProfile[];
  /** How to make one. */
  advice: string;
  onChange: (active: readonly SavedProfile[]) => void;
}

export function ProfilesPanel({ active, advice, onChange }: Props): VNode {
  const isActive = (profile: SavedProfile): boolean => active.some((it) => it.id === profile.id);
  const use = (profile: SavedProfile, on: boolean): void => {
    if (on !== isActive(profile)) onChange(on ? [...active, profile] : active.filter((it) => it.id !== profile.id));
  };
  const importAll = async (files: File[]): Promise<void> => {
    const imported = (await Promise.all(files.map(importProfile))).filter((profile) => !!profile);
    if (imported.length) onChange([...active, ...imported]);
  };
  // One that is deleted but still in use, here or after an undo, stays in sight.
  const deleted = active.filter(({ id }) => !profiles.value.some((it) => it.id === id));
  return (
    <Panel title="Noise profiles">
      <p class="quiet">{advice}</p>
      <ul class="profiles">
        {[...profiles.value, ...deleted].map((profile) => (
          <li key={profile.id}>
            <input
              type="checkbox"
              aria-label={`Use ${profile.name}`}
              checked={isActive(profile)}
              onChange={({ currentTarget: { checked } }) => {
                use(profile, checked);
                changeProfile(profile.id, { usual: checked });
              }}
            />
            <Name profile={profile} />
            <Button
              label={`Export ${profile.name}`}
              icon={FileDown}
              look="icon"
              onClick={() => save(new Blob([profile.bytes]), `${profile.name}.declack`)}
            />
            <Button
              label={`Delete ${profile.name}`}
              icon={Trash2}
              look="icon"
              onClick={() => {
                use(profile, false);
                void deleteProfile(profile);
              }}
            />
          </li>
        ))}
      </ul>
      <FileButton
        label="Import a profile"
        icon={FileUp}
        accept=".declack"
        multiple
        onFiles={(files) => void importAll(files)}
      />
    </Panel>
  );
}

function Name({ profile }: { profile: SavedProfile }): VNode {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      type="text"
      aria-label="Profile name"
      title="Rename"
      value={typed ?? profile.name}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onChange={(event) => {
        changeProfile(profile.id, { name: event.currentTarget.value.trim() || profile.name });
        setTyped(undefined);
      }}
    />
  );
}
