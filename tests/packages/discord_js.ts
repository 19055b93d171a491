import { require } from "./require.ts";

export const { Client, Partials } = require("discord.js");
