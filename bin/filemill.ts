#!/usr/bin/env node
import { runCommand } from "../lib/cli/commands.ts";

process.exitCode = await runCommand(process.argv.slice(2));
